/* Gives an image to tiffcrop, to tiffcp, or to the library's readers.
 *
 * The input is the image and then a trailer: a byte for the tool, and five records, each a byte
 * that picks an option and eight for the numbers in its argument. */
#include <stdio.h>
#include <string.h>

#include <tiffio.h>

#include "world.h"

enum { RECORDS = 5, NUMBERS = 8, RECORD_SIZE = 1 + NUMBERS, TRAILER = 1 + RECORDS * RECORD_SIZE };
enum { WORD_SIZE = 48, MAX_PAGES = 4, MAX_PIXELS = 1 << 16, MAX_ROWS = 256 };
enum tool { READ, COPY, CROP, TOOLS };

#define COUNT(array) (sizeof(array) / sizeof *(array))

int tiffcp_main(int argc, char **argv);
int tiffcrop_main(int argc, char **argv);

/* Those that name no file. The first is no option at all. */
/* clang-format off */
static const char *const copy_options[] = {
    "", "-i", "-s", "-t", "-8", "-B", "-L", "-x", "-fmsb2lsb", "-flsb2msb", "-pcontig", "-pseparate",
    "-r%d", "-w%d", "-l%d", "-cnone", "-cpackbits", "-clzw", "-clzw:%d", "-cg3", "-cg3:2d", "-cg4",
    "-csgilog"};
static const char *const crop_options[] = {
    "", "-i", "-s", "-t", "-B", "-pcontig", "-pseparate", "-r%d", "-cnone", "-cpackbits", "-clzw",
    "-cg4", "-R90", "-R180", "-R270", "-Fhoriz", "-Fvert", "-Fboth", "-Etop", "-Eleft", "-Eright",
    "-Ebottom", "-ecombined", "-edivided", "-eimage", "-emultiple", "-eseparate", "-Iblack",
    "-Idata", "-Iboth", "-Nodd", "-N%d", "-Uin", "-Upx", "-X%d", "-Y%d", "-H%d", "-V%d", "-J%d",
    "-K%d", "-Oauto", "-Pletter", "-S%d:%d", "-m%d,%d,%d,%d", "-Z%d:%d", "-Z%d:%d,%d:%d",
    "-z%d,%d,%d,%d", "-z%d,%d,%d,%d:%d,%d,%d,%d"};
/* clang-format on */

static void run_tool(int (*tool)(int, char **), const char *const *options, size_t option_count,
                     const uint8_t *record) {
    char words[RECORDS + 3][WORD_SIZE] = {"tool"}, *argv[RECORDS + 4] = {0};
    int argc = 1;
    for (int i = 0; i < RECORDS; i++, record += RECORD_SIZE) {
        const uint8_t *n = record + 1;
        argc += snprintf(words[argc], WORD_SIZE, options[record[0] % option_count], n[0], n[1],
                         n[2], n[3], n[4], n[5], n[6], n[7]) > 0;
    }
    snprintf(words[argc++], WORD_SIZE, "in");
    snprintf(words[argc++], WORD_SIZE, "out");
    for (int i = 0; i < argc; i++)
        argv[i] = words[i];
    world_run(tool, argc, argv);
}

static void *raster_for(uint32_t width, uint32_t height) {
    uint64_t pixels = (uint64_t)width * height;
    return pixels <= MAX_PIXELS ? _TIFFmalloc((tmsize_t)(pixels * sizeof(uint32_t))) : NULL;
}

/* The number is the rows that a viewer has room for, or a row that it scrolls to. */
static void read_page(TIFF *tiff, uint8_t way, uint8_t number) {
    uint32_t width = 0, height = 0;
    void *buffer = NULL;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    if (way == 0 || way == 1) {
        height = way ? number : height;
        if ((buffer = raster_for(width, height)))
            TIFFReadRGBAImage(tiff, width, height, buffer, 0);
    } else if (way == 2 && TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &height);
        if ((buffer = raster_for(width, height)))
            TIFFReadRGBATile(tiff, 0, number, buffer);
    } else if (way == 2) {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &height);
        if ((buffer = raster_for(width, height)))
            TIFFReadRGBAStrip(tiff, number, buffer);
    } else if ((buffer = _TIFFmalloc(TIFFScanlineSize(tiff)))) {
        for (uint32_t row = 0; row < height && row < MAX_ROWS; row++)
            TIFFReadScanline(tiff, buffer, row, 0);
    }
    _TIFFfree(buffer);
}

static void read_pages(const uint8_t *record) {
    TIFF *tiff = TIFFOpenExt("in", "r", NULL);
    if (!tiff)
        return;
    int pages = 0;
    do
        read_page(tiff, record[0] % 4, record[1]);
    while (++pages < MAX_PAGES && TIFFReadDirectory(tiff));
    TIFFClose(tiff);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < TRAILER)
        return 0;
    const uint8_t *trailer = data + size - TRAILER;
    world_begin(data, size - TRAILER);
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    switch (trailer[0] % TOOLS) {
    case COPY:
        run_tool(tiffcp_main, copy_options, COUNT(copy_options), trailer + 1);
        break;
    case CROP:
        run_tool(tiffcrop_main, crop_options, COUNT(crop_options), trailer + 1);
        break;
    default:
        read_pages(trailer + 1);
    }
    return 0;
}
