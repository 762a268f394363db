package org.longship.ir;

/** A value for one parameter of a test. */
public enum Argument {
    /** Zero, false, or an object made by the constructor without parameters. */
    DEFAULT,
    NUMBER_42,
    NUMBER_MINUS_42,
    /** The {@code MIN_VALUE} of the parameter's type. */
    MIN,
    /** The {@code MAX_VALUE} of the parameter's type. */
    MAX,
    FALSE,
    TRUE,
    /** False and true in turn. */
    BOOLEAN_TOGGLE_FIRST_FALSE,
    /** True and false in turn. */
    BOOLEAN_TOGGLE_FIRST_TRUE,
    /** One random primitive value for all calls. */
    RANDOM_ONCE,
    /** A new random primitive value for each call. */
    RANDOM_EACH
}
