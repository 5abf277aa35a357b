#include "sp_runtime/rewind/cuts.h"

#include "sp_runtime/rewind/input.h"
#include "sp_runtime/rewind/tally.h"

/* So many runs may be put on trial at first, and then one in so many until there is a verdict. That
 * can take long: none comes while runs end before they get to their first cut. */
#define FREE_TRIALS 16
#define TRIAL_SPACING 32

/* A difference is the cut's doing if it lasts through so many whole runs. */
#define OPINIONS 8

enum trial { NO_TRIAL, TRYING_CUT, TRYING_WHOLE };

static struct {
    enum trial trial;
    uint32_t whole_runs, cut_reads;
    uint64_t cut_ending;
    /* Of the run under way, the cut one and the first whole one. */
    uint8_t counts[SP_TALLY_BINS], cut_counts[SP_TALLY_BINS], whole_counts[SP_TALLY_BINS];
} * self;

void sp_cuts_open(void) {
    self = sp_store_take(sizeof *self);
}

bool sp_cuts_want_whole(void) {
    return self->trial == TRYING_WHOLE;
}

bool sp_cuts_allow(bool suits_trial) {
    struct sp_rewinding *rewinding = &sp_rt.shared->work.rewinding;
    if (rewinding->cuts == SP_CUTS_UNTRIED && suits_trial &&
        (++rewinding->cut_chances <= FREE_TRIALS || rewinding->cut_chances % TRIAL_SPACING == 0))
        self->trial = TRYING_CUT;
    return rewinding->cuts == SP_CUTS_SAFE || self->trial == TRYING_CUT;
}

bool sp_cuts_are_on_trial(void) {
    return self->trial == TRYING_CUT && sp_input_reading()->is_cut;
}

static uint64_t ending_of(const struct sp_call *call) {
    return sp_mix(call->number) + call->arg[0];
}

static bool counts_agree(void) {
    sp_tally_count(self->counts);
    if (!self->whole_runs++)
        sp_copy(self->whole_counts, self->counts, SP_TALLY_BINS);
    bool agree = true;
    for (size_t i = 0; i < SP_TALLY_BINS; i++) {
        if (self->counts[i] != self->whole_counts[i])
            self->cut_counts[i] = self->whole_counts[i];
        agree &= self->cut_counts[i] == self->whole_counts[i];
    }
    return agree;
}

/* Returns false if it takes another whole run. The same counts prove nothing unless the cuts made
 * for more reads. */
static bool end_trial(const struct sp_call *call) {
    struct sp_rewinding *rewinding = &sp_rt.shared->work.rewinding;
    bool agrees = counts_agree() && ending_of(call) == self->cut_ending;
    if (!agrees && self->whole_runs < OPINIONS)
        return false;
    if (!agrees)
        rewinding->cuts = SP_CUTS_SHOW;
    else if (self->cut_reads > sp_input_reading()->reads)
        rewinding->cuts = SP_CUTS_SAFE;
    return true;
}

bool sp_cuts_may_commit(const struct sp_call *call) {
    if (sp_cuts_are_on_trial()) {
        sp_tally_count(self->cut_counts);
        self->cut_ending = ending_of(call);
        self->cut_reads = sp_input_reading()->reads;
        self->whole_runs = 0;
        self->trial = TRYING_WHOLE;
    } else if (self->trial != TRYING_WHOLE || end_trial(call)) {
        self->trial = NO_TRIAL;
    }
    return self->trial == NO_TRIAL;
}
