package org.longship.ir.internal;

import java.lang.reflect.Method;
import java.util.List;

/** Tests that are warmed up and compiled together, with the way to call them. */
interface Exercise {
    /** The method that the framework calls: the test, or its {@code @Run} method. */
    Method entry();

    List<TestMethod> tests();

    /** Whether it does its own warm-up, and is called only once. */
    boolean isStandalone();

    /** One round of the warm-up. */
    void warmUp(Object instance) throws ReflectiveOperationException;

    /** What follows the compilation. */
    void finish(Object instance) throws ReflectiveOperationException;
}
