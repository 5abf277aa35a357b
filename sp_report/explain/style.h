/* style.h: the page's style sheet. */
#ifndef SP_REPORT_EXPLAIN_STYLE_H
#define SP_REPORT_EXPLAIN_STYLE_H

extern const char style_sheet[];

#endif
