package org.longship.ir;

/** How a {@link Run} method is called. */
public enum RunMode {
    /** For each round of the warm-up, and once more after its tests have been compiled. */
    NORMAL,
    /** Once. Its tests are optimized when they get hot or when it asks, and again at the end if they have rules. */
    STANDALONE
}
