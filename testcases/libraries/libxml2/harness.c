/* Gives two texts to one of libxml2's interfaces.
 *
 * The input is a byte that picks the interface, three for the parser's options, a document, a form
 * feed, and a second text: a schema, an expression, a catalog or another document. Whatever name
 * the library opens, it gets that second text, so it reads no real file. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <libxml/HTMLparser.h>
#include <libxml/catalog.h>
#include <libxml/pattern.h>
#include <libxml/relaxng.h>
#include <libxml/schematron.h>
#include <libxml/xinclude.h>
#include <libxml/xmlreader.h>
#include <libxml/xmlschemas.h>
#include <libxml/xmlschemastypes.h>
#include <libxml/xpath.h>

enum { HEADER_SIZE = 4, PUSHED_AT_ONCE = 64, MAX_STEPS = 1 << 16 };

struct text {
    char *bytes; /* Terminated. */
    int size;
};

static struct text first, second;
static int options;

static int is_ours(const char *name) {
    (void)name;
    return 1;
}

static void *open_second(const char *name) {
    (void)name;
    return calloc(1, sizeof(int));
}

static int read_second(void *handle, char *bytes, int wanted) {
    int *at = handle, count = wanted < second.size - *at ? wanted : second.size - *at;
    memcpy(bytes, second.bytes + *at, count);
    *at += count;
    return count;
}

static int close_second(void *handle) {
    free(handle);
    return 0;
}

static void say_nothing(void *context, const char *format, ...) {
    (void)context, (void)format;
}

static xmlDocPtr document(void) {
    return xmlReadMemory(first.bytes, first.size, "first", NULL, options);
}

static void use_and_free(xmlDocPtr doc) {
    xmlChar *printed = NULL;
    int size;
    if (!doc)
        return;
    if (options & XML_PARSE_XINCLUDE)
        xmlXIncludeProcessFlags(doc, options);
    xmlDocPtr copy = xmlCopyDoc(doc, 1);
    xmlFreeDoc(doc);
    xmlDocDumpMemory(copy, &printed, &size);
    xmlFree(printed);
    xmlFreeDoc(copy);
}

static void parse_both(void) {
    xmlParserCtxtPtr parser = xmlNewParserCtxt();
    use_and_free(xmlCtxtReadMemory(parser, first.bytes, first.size, "first", NULL, options));
    use_and_free(xmlCtxtReadMemory(parser, second.bytes, second.size, "second", NULL, options));
    xmlFreeParserCtxt(parser);
}

static void parse_html(void) {
    htmlParserCtxtPtr parser = htmlNewParserCtxt();
    xmlFreeDoc(htmlCtxtReadMemory(parser, first.bytes, first.size, "first", NULL, options));
    xmlFreeDoc(htmlCtxtReadMemory(parser, second.bytes, second.size, "second", NULL, options));
    htmlFreeParserCtxt(parser);
}

static void push(void) {
    xmlParserCtxtPtr parser = xmlCreatePushParserCtxt(NULL, NULL, NULL, 0, "first");
    xmlCtxtUseOptions(parser, options);
    for (int at = 0; at < first.size; at += PUSHED_AT_ONCE)
        xmlParseChunk(parser, first.bytes + at,
                      first.size - at < PUSHED_AT_ONCE ? first.size - at : PUSHED_AT_ONCE, 0);
    xmlParseChunk(parser, NULL, 0, 1);
    use_and_free(parser->myDoc);
    xmlFreeParserCtxt(parser);
}

/* As `xmllint --stream --pattern` does, if the second text is a pattern. */
static void stream(void) {
    xmlPatternPtr pattern = xmlPatterncompile(BAD_CAST second.bytes, NULL, 0, NULL);
    xmlTextReaderPtr reader = xmlReaderForMemory(first.bytes, first.size, "first", NULL, options);
    for (int steps = 0; steps < MAX_STEPS && xmlTextReaderRead(reader) == 1; steps++) {
        xmlTextReaderConstValue(reader);
        if (pattern && xmlTextReaderNodeType(reader) == XML_READER_TYPE_ELEMENT)
            xmlPatternMatch(pattern, xmlTextReaderCurrentNode(reader));
    }
    xmlFreeTextReader(reader);
    xmlFreePattern(pattern);
}

static void evaluate_xpath(void) {
    xmlDocPtr doc = document();
    xmlXPathContextPtr context = xmlXPathNewContext(doc);
    context->opLimit = MAX_STEPS;
    context->node = xmlDocGetRootElement(doc);
    xmlXPathFreeObject(xmlXPathEval(BAD_CAST second.bytes, context));
    xmlXPathFreeContext(context);
    xmlFreeDoc(doc);
}

static void check_by_schema(void) {
    xmlSchemaParserCtxtPtr parser = xmlSchemaNewMemParserCtxt(second.bytes, second.size);
    xmlSchemaPtr schema = xmlSchemaParse(parser);
    xmlDocPtr doc = schema ? document() : NULL;
    if (doc) {
        xmlSchemaValidCtxtPtr checker = xmlSchemaNewValidCtxt(schema);
        xmlSchemaValidateDoc(checker, doc);
        xmlSchemaFreeValidCtxt(checker);
    }
    xmlFreeDoc(doc);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
}

static void check_by_relax_ng(void) {
    xmlRelaxNGParserCtxtPtr parser = xmlRelaxNGNewMemParserCtxt(second.bytes, second.size);
    xmlRelaxNGPtr schema = xmlRelaxNGParse(parser);
    xmlDocPtr doc = schema ? document() : NULL;
    if (doc) {
        xmlRelaxNGValidCtxtPtr checker = xmlRelaxNGNewValidCtxt(schema);
        xmlRelaxNGValidateDoc(checker, doc);
        xmlRelaxNGFreeValidCtxt(checker);
    }
    xmlFreeDoc(doc);
    xmlRelaxNGFree(schema);
    xmlRelaxNGFreeParserCtxt(parser);
}

static void check_by_schematron(void) {
    xmlSchematronParserCtxtPtr parser = xmlSchematronNewMemParserCtxt(second.bytes, second.size);
    xmlSchematronPtr schema = xmlSchematronParse(parser);
    xmlDocPtr doc = schema ? document() : NULL;
    if (doc) {
        xmlSchematronValidCtxtPtr checker =
            xmlSchematronNewValidCtxt(schema, XML_SCHEMATRON_OUT_ERROR);
        xmlSchematronValidateDoc(checker, doc);
        xmlSchematronFreeValidCtxt(checker);
    }
    xmlFreeDoc(doc);
    xmlSchematronFree(schema);
    xmlSchematronFreeParserCtxt(parser);
}

/* The first text is the name to look up. */
static void consult_catalog(void) {
    void *catalog = xmlCatalogAddLocal(NULL, BAD_CAST "second");
    xmlFree(xmlCatalogLocalResolve(catalog, BAD_CAST first.bytes, BAD_CAST first.bytes));
    xmlFree(xmlCatalogLocalResolveURI(catalog, BAD_CAST first.bytes));
    xmlCatalogFreeLocal(catalog);
    xmlCatalogCleanup();
}

static struct text text_of(const uint8_t *start, const uint8_t *end) {
    struct text text = {calloc(1, end - start + 1), (int)(end - start)};
    if (!text.bytes)
        abort();
    memcpy(text.bytes, start, text.size);
    return text;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    setenv("XML_CATALOG_FILES", "", 1);
    xmlInitParser();
    xmlSetGenericErrorFunc(NULL, say_nothing);
    xmlCatalogSetDefaults(XML_CATA_ALLOW_NONE);
    xmlCleanupInputCallbacks();
    xmlRegisterInputCallbacks(is_ours, open_second, read_second, close_second);
    xmlSchemaInitTypes();
    xmlRelaxNGInitTypes();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const interfaces[])(void) = {parse_both,
                                               parse_html,
                                               push,
                                               stream,
                                               evaluate_xpath,
                                               check_by_schema,
                                               check_by_relax_ng,
                                               check_by_schematron,
                                               consult_catalog};
    if (size < HEADER_SIZE)
        return 0;
    const uint8_t *end = data + size, *gap = memchr(data + HEADER_SIZE, '\f', size - HEADER_SIZE);
    first = text_of(data + HEADER_SIZE, gap ? gap : end);
    second = text_of(gap ? gap + 1 : end, end);
    /* Without its limits, the parser can be made to use any amount of time. */
    options = (data[1] | data[2] << 8 | data[3] << 16) & ~XML_PARSE_HUGE;
    interfaces[data[0] % (sizeof interfaces / sizeof *interfaces)]();
    xmlResetLastError();
    free(first.bytes);
    free(second.bytes);
    return 0;
}
