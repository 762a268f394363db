package org.longship.ir;

/**
 * What a {@link Setup} method is told.
 *
 * @param invocationCounter how many sets of arguments it has made for this test so far
 */
public record SetupInfo(int invocationCounter) {}
