import org.longship.ir.*;

/** Locks are taken in line, and a store has a write barrier only if it may need one. */
class LocksAndBarriers {
    static class Link {
        Link next;
    }

    int count;

    synchronized void increment() {
        count++;
    }

    @Test
    @IR(counts = {IRNode.FAST_LOCK, "1", IRNode.FAST_UNLOCK, "1"}, failOn = IRNode.CALL)
    @IR(counts = {IRNode.LOAD, "1", IRNode.STORE, "1"}, failOn = IRNode.ATOMIC)
    @FailsWith("-XX:-Inline")
    void aSynchronizedMethodIsInlined() {
        increment();
    }

    @Check(test = "aSynchronizedMethodIsInlined")
    void theLockIsReleased() {
        if (Thread.holdsLock(this) || count == 0) {
            throw new AssertionError("the count is " + count);
        }
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.DEFAULT})
    @IR(counts = {IRNode.STORE_P, "1", IRNode.WRITE_BARRIER, "1"})
    static void aStoreIntoAnyObject(Link link, Link next) {
        link.next = next;
    }

    @Test
    @Arguments(values = Argument.DEFAULT)
    @IR(counts = {IRNode.STORE_P, "1"}, failOn = IRNode.WRITE_BARRIER)
    static void aStoreOfNull(Link link) {
        link.next = null;
    }

    @Test
    @Arguments(values = Argument.DEFAULT)
    @IR(counts = {IRNode.STORE_P, "1"}, failOn = IRNode.WRITE_BARRIER)
    @FailsWith("-XX:-Inline")
    static Link aStoreIntoANewObject(Link next) {
        Link link = new Link();
        link.next = next;
        return link;
    }
}
