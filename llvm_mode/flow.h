// flow.h: follows a value through unoptimised IR, and through the unit's locals, parameters
// and results: forwards to the places that test it, backwards to the constants that it may be.
#ifndef LLVM_MODE_FLOW_H
#define LLVM_MODE_FLOW_H

#include "llvm_mode/compat.h"

#include "llvm/ADT/SetVector.h"

#include <map>
#include <optional>

namespace sp {

/// How much of a variable is left in a value. Each kind serves for all that the next does.
enum class Likeness {
    Same,     ///< But for casts and masks. A compare with a constant tests the variable.
    Scaled,   ///< Added to or multiplied. It can still choose a row of a table.
    Computed, ///< By any arithmetic. It can still be a size.
};

struct Uses {
    /// Compares, branches, switches, look-ups in constant tables and calls through the value.
    SmallSetVector<Instruction *, 4> Tests;
    SmallSetVector<const Function *, 2> Getters; ///< Those that return it as it is.
    bool Sizes = false;
    std::optional<Likeness> Returned; ///< By the function that it began in.
};

class Flow {
  public:
    /// `Ignored` is a user that the value is not followed into.
    Uses usesOf(Value &V, Likeness Like, const User *Ignored = nullptr);

  private:
    class Trace;

    /// Of a parameter within its function, or of a function's result in all its callers.
    const Uses &summaryOf(Value &ParameterOrFunction, Likeness Like);

    std::map<std::pair<const Value *, Likeness>, Uses> Summaries;
    unsigned CallDepth = 0;
};

struct Origins {
    SmallVector<std::pair<const Instruction *, const Constant *>, 2> Constants;
    SmallVector<const Argument *, 1> Parameters;
    bool MayBeComputed = false; ///< Its own function may also give it some other value.
};

/// The constants and parameters of which `V`, an operand of `Place`, may be a copy.
Origins originsOf(Value &V, Instruction &Place);

/// std::min and its like, which take and return references.
bool choosesAmongReferences(const CallBase &Call);

} // namespace sp

#endif
