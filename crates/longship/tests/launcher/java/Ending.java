/** Ends in the way that its argument names. */
public class Ending {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread main = Thread.currentThread();
        switch (args[0]) {
            case "return" -> { }
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "outlive" -> new Thread(() -> outlive(main)).start();
            default -> throw new IllegalStateException(args[0]);
        }
    }

    static void outlive(Thread main) {
        try {
            main.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        System.out.println("last thread");
    }
}
