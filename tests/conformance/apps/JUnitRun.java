// jars: junit4.jar hamcrest.jar
// apt: junit4 libhamcrest-java
// JUnit 4 running a small suite: reflection, annotations, rules, timeouts and failure traces.
import static org.hamcrest.Matchers.*;
import static org.junit.Assert.*;
import java.util.*;
import org.junit.*;
import org.junit.rules.*;
import org.junit.runner.*;
import org.junit.runner.notification.*;
import org.junit.runners.*;

public class JUnitRun {
    public static class Basics {
        @Rule public final TemporaryFolder folder = new TemporaryFolder(new java.io.File("."));
        @Rule public final TestName name = new TestName();
        @BeforeClass public static void once() { System.out.println("before class"); }
        @After public void after() { System.out.println("  after " + name.getMethodName()); }
        @Test public void files() throws Exception { assertTrue(folder.newFile().exists()); }
        @Test public void strings() { assertEquals("longship", "longboat"); }
        @Test public void arrays() { assertArrayEquals(new int[][] {{1, 2}}, new int[][] {{1, 3}}); }
        @Test public void matchers() { org.hamcrest.MatcherAssert.assertThat(List.of(1, 5), everyItem(lessThan(3))); }
        @Test(expected = ArrayStoreException.class) public void expected() { ((Object[]) new String[1])[0] = 1; }
        @Test public void assumed() { Assume.assumeTrue(false); }
        @Ignore @Test public void ignored() { }
    }
    public static class Slow { @Test(timeout = 50) public void sleeps() throws Exception { Thread.sleep(60_000); } }
    @RunWith(Parameterized.class) public static class Squares {
        @Parameterized.Parameters(name = "{0} squared") public static Object[][] data() { return new Object[][] {{3, 9L}, {65536, 1L << 32}}; }
        @Parameterized.Parameter(0) public int n;
        @Parameterized.Parameter(1) public long square;
        @Test public void inInts() { assertEquals(square, n * n); }
    }
    public static class Malformed { @Test static void notPublic() { } }

    public static void main(String[] args) {
        JUnitCore core = new JUnitCore();
        core.addListener(new RunListener() {
            @Override public void testStarted(Description d) { System.out.println(d); }
            @Override public void testFailure(Failure f) {
                System.out.println("  " + f.getException());
                if (f.getException() instanceof AssertionError e) System.out.println("  at " + Arrays.stream(e.getStackTrace()).filter(s -> s.getClassName().startsWith("JUnitRun")).toList());
            }
        });
        Result r = core.run(Basics.class, Slow.class, Squares.class, Malformed.class);
        System.out.println("run " + r.getRunCount() + ", failed " + r.getFailureCount() + ", ignored " + r.getIgnoreCount() + ", assumed " + r.getAssumptionFailureCount());
    }
}
