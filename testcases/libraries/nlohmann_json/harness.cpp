// Parses one JSON text and, if it is valid, prints it again.
#include <cstddef>
#include <cstdint>

#include <nlohmann/json.hpp>

// Printing recurses once for each level of nesting; this keeps it within the stack.
constexpr size_t max_input = 16384;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > max_input)
        return 0;
    const auto value = nlohmann::json::parse(data, data + size, /*cb=*/nullptr,
                                             /*allow_exceptions=*/false, /*ignore_comments=*/true);
    if (!value.is_discarded())
        value.dump();
    return 0;
}
