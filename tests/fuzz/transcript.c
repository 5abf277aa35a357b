/* The input is a transcript as a target might leave it: a count of lines, the lines, and the text.
 */
#include "sp_base/alloc.h"
#include "sp_engine/session/conversation.h"
#include "sp_engine/session/echoes.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct sp_transcript transcript;
    size_t head = size ? 1 + data[0] * sizeof(struct sp_line) : 1;
    if (size < head || size > SP_TRANSCRIPT_BYTES)
        return 0;
    struct bytes text = {data + head, size - head};
    transcript.line_count = data[0];
    transcript.text_size = (uint32_t)text.size;
    memcpy(transcript.lines, data + 1, head - 1);
    memcpy(transcript.text, text.data, text.size);
    if (!sp_transcript_is_sound(&transcript))
        return 0;
    struct sp_echo echoes[4];
    for (size_t i = echoes_list(&transcript, echoes, ARRAY_LEN(echoes)); i--;)
        assert(echoes[i].anchor >= transcript.text &&
               echoes[i].anchor + echoes[i].anchor_size <= transcript.text + text.size);
    uint8_t room[256];
    assert(echoes_rewrite(&transcript, text, room, sizeof room) <= sizeof room);
    free(conversation_text(&(struct conversation){text, &transcript, false, SP_LINE_BYTES, 0}));
    return 0;
}
