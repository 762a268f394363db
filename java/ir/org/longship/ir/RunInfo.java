package org.longship.ir;

import java.lang.reflect.Method;

/** What a {@link Run} method is told. */
public abstract class RunInfo extends AbstractInfo {
    protected RunInfo() {}

    /** Its only test. Throws {@link IllegalStateException} if it has several. */
    public abstract Method getTest();

    /** One of its tests. Throws {@link IllegalArgumentException} if none has this name. */
    public abstract Method getTest(String name);
}
