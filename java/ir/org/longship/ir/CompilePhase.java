package org.longship.ir;

/**
 * A point in a compilation at which a rule looks at the graph. If the phase that leads up to it is switched off or has
 * nothing to do, the rule sees the graph as it stands there.
 */
public enum CompilePhase {
    /**
       {@link #BEFORE_MACRO_EXPANSION} for allocations and for nodes that do not outlast it, else {@link #PRINT_IDEAL}.
     */
    DEFAULT,
    /** After parsing and inlining. Peepholes and value numbering have been applied, as they are in every phase. */
    AFTER_PARSING,
    /** After conditional constant propagation. */
    CCP1,
    /** After the first forwarding of loads, and before any test is moved or removed for being dominated. */
    ITER_GVN1,
    /** After all optimizations, while locks, subtype tests and divisions by constants are still one node each. */
    BEFORE_MACRO_EXPANSION,
    /** After those have been expanded, and write barriers added. */
    AFTER_MACRO_EXPANSION,
    /** The last graph before scheduling. */
    BEFORE_MATCHING,
    /** The same as {@link #BEFORE_MATCHING}. */
    PRINT_IDEAL,
    /** The scheduled graph, from which machine code is made. */
    FINAL_CODE
}
