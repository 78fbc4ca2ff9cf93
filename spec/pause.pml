/*
 * A binding's pause and its probe, as in landing/pauses.py and landing/goals/holds.py.
 *
 * Three goals, in any processes, use one binding. Its provider goes away twice, and a process is killed during a probe.
 * Each -DNO_... takes one safeguard away, and a named assertion then fails.
 */

#define GOALS 3
#define NOBODY 255

/* The ledger. Each d_step that touches it is one transaction. */
bit paused;
bit due;               /* the pause's time has come */
byte probe = NOBODY;   /* the one goal that the pause lets through */

/* What the surroundings may still do. */
byte outages = 2, kills = 1;

/* Known only to the assertions. */
byte allowed;          /* calls that the present pause may still let through */
byte finished;

#define may_go (!paused || due)

inline begin() {
    if
    :: paused -> assert(allowed == 1); allowed = 0; probe = _pid; due = false
    :: else
    fi
}

active [GOALS] proctype goal() {
    do
#ifdef NO_TRANSACTION
    :: may_go; d_step { begin() };
#else
    :: d_step { may_go -> begin() };
#endif
        if
        :: d_step {  /* an answer. It ends a pause only during a probe. */
            finished++;
            if :: probe != NOBODY -> paused = false; due = false; allowed = 0; probe = NOBODY :: else fi
        }; break
        :: d_step { outages > 0 -> outages--; paused = true; due = false; allowed = 0; probe = NOBODY }
        :: d_step { kills > 0 -> kills--; finished++ }; break  /* and nobody starts it again */
        fi
    od;
    skip
}

/* The time of a pause comes, and so does that of a probe. Each lets one goal through. */
active proctype clock() {
    do
#ifdef NO_PROBE_END
    :: d_step { paused && !due && probe == NOBODY -> due = true; allowed = 1 }
#else
    :: d_step { paused && !due -> due = true; allowed = 1 }
#endif
    :: timeout -> assert(finished == GOALS); break  /* no goal is left behind a pause */
    od
}
