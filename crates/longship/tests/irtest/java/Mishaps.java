package some.where;

import org.longship.ir.*;

/** Test VMs that do not get to the end. */
class Mishaps {
    static class Refused {
        void main() {
            TestFramework.runWithFlags("-XX:+Nonsense");
        }

        @Test
        void test() {}
    }

    static class Broken {
        static final int NUMBER = Integer.parseInt("none");

        @Test
        void test() {}
    }

    static class Stuck {
        static void main(String[] arguments) {
            System.setProperty("Timeout", "5");
            TestFramework.run();
            System.clearProperty("Timeout");
        }

        @Test
        void test() throws InterruptedException {
            Thread.sleep(600_000);
        }
    }
}
