/* Reads the start of a sound and writes it in another format, as sndfile-convert does.
 * The input is the sound, and then a byte that picks that format. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <sndfile.h>

enum { SAMPLES = 1024, MAX_BLOCKS = 4 };

/* What is written is only counted. */
struct file {
    const uint8_t *bytes;
    sf_count_t size, at;
};

static sf_count_t file_size(void *handle) {
    return ((struct file *)handle)->size;
}

static sf_count_t file_tell(void *handle) {
    return ((struct file *)handle)->at;
}

static sf_count_t file_seek(sf_count_t offset, int whence, void *handle) {
    struct file *file = handle;
    sf_count_t base = whence == SEEK_CUR ? file->at : whence == SEEK_END ? file->size : 0;
    if (offset < -base || offset > INT32_MAX - base)
        return -1;
    return file->at = base + offset;
}

static sf_count_t file_read(void *bytes, sf_count_t wanted, void *handle) {
    struct file *file = handle;
    sf_count_t count = wanted < file->size - file->at ? wanted : file->size - file->at;
    if (!file->bytes || count <= 0)
        return 0;
    memcpy(bytes, file->bytes + file->at, count);
    file->at += count;
    return count;
}

static sf_count_t file_write(const void *bytes, sf_count_t count, void *handle) {
    struct file *file = handle;
    (void)bytes;
    file->at += count;
    file->size = file->at > file->size ? file->at : file->size;
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int formats[] = {
        SF_FORMAT_WAV | SF_FORMAT_PCM_16,   SF_FORMAT_WAV | SF_FORMAT_IMA_ADPCM,
        SF_FORMAT_WAV | SF_FORMAT_MS_ADPCM, SF_FORMAT_AIFF | SF_FORMAT_PCM_24,
        SF_FORMAT_AU | SF_FORMAT_ULAW,      SF_FORMAT_W64 | SF_FORMAT_FLOAT,
        SF_FORMAT_CAF | SF_FORMAT_DOUBLE,   SF_FORMAT_VOC | SF_FORMAT_PCM_U8,
        SF_FORMAT_MAT5 | SF_FORMAT_PCM_32,  SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
        SF_FORMAT_OGG | SF_FORMAT_VORBIS,   SF_FORMAT_OGG | SF_FORMAT_OPUS};
    SF_VIRTUAL_IO io = {file_size, file_seek, file_read, file_write, file_tell};
    if (!size)
        return 0;
    struct file source = {.bytes = data, .size = (sf_count_t)size - 1}, sink = {0};
    SF_INFO info = {0};
    SNDFILE *in = sf_open_virtual(&io, SFM_READ, &info, &source);
    if (!in)
        return 0;

    info.format = formats[data[size - 1] % (sizeof formats / sizeof *formats)];
    SNDFILE *out = sf_open_virtual(&io, SFM_WRITE, &info, &sink);
    for (int i = 0; i < MAX_BLOCKS && info.channels > 0; i++) {
        short samples[SAMPLES];
        sf_count_t frames = sf_readf_short(in, samples, SAMPLES / info.channels);
        if (frames <= 0)
            break;
        if (out)
            sf_writef_short(out, samples, frames);
    }
    if (out)
        sf_close(out);
    sf_close(in);
    return 0;
}
