/**
 * Tests of what Longship's optimizing compiler makes of a method. Mark the method with {@link org.longship.ir.Test},
 * give it {@link org.longship.ir.IR} rules, and run {@code longship irtest FILE.java}.
 */
package org.longship.ir;
