/* values.h: the parsers that the option table names, one for each kind of value. */
#ifndef SP_ENGINE_OPTIONS_VALUES_H
#define SP_ENGINE_OPTIONS_VALUES_H

#include "sp_engine/options/table.h"

/* These fill the field that the definition names. */
option_parser parse_switch, parse_text, parse_repeated, parse_comma_list;
option_parser parse_number, parse_size, parse_duration, parse_stop_duration, parse_stop_count;

/* These know their fields. */
option_parser parse_seed_dir, parse_timeout, parse_memory_limit, parse_random_seed;
option_parser parse_main_id, parse_secondary_id, parse_extension, parse_exit_code;
option_parser parse_feedbacks, parse_rewind, parse_endpoint, parse_rules, parse_fail_on;

#endif
