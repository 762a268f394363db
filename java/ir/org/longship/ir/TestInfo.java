package org.longship.ir;

import java.lang.reflect.Method;

/** What a {@link Check} method is told. */
public abstract class TestInfo extends AbstractInfo {
    protected TestInfo() {}

    public abstract Method getTest();
}
