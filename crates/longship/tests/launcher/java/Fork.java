import java.lang.management.ManagementFactory;

/** Prints the properties that its arguments name. Without any it runs a benchmark in the shape that JMH generates. */
public class Fork {
    static class Blackhole {
        void consume(Object result) {
            consumeCompiler(result);
        }

        static void consumeCompiler(Object result) {}
    }

    static Object measured(int size) {
        return new int[size];
    }

    static void measured_avgt_jmhStub(Blackhole blackhole) {
        for (int i = 0; i < 4; i++) blackhole.consume(measured(i));
    }

    public static void main(String[] args) {
        for (String name : args) System.out.println(System.getProperty(name));
        if (args.length > 0) return;
        Blackhole blackhole = new Blackhole();
        for (int i = 0; i < 300_000; i++) measured_avgt_jmhStub(blackhole);
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
    }
}
