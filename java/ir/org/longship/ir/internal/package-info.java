/** The workings of the framework. Nothing here is for tests to use, and any of it may change in any release. */
package org.longship.ir.internal;
