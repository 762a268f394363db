// java.util.concurrent under contention, and the guarantees of volatile.
import module java.base;

public class Concurrency {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    interface Body { Object run() throws Throwable; }
    static void t(String label, Body b) { try { p(label, b.run()); } catch (Throwable e) { p(label, e.getClass()); } }
    static volatile int x, y;
    static volatile long wide;
    static int guarded;
    @SuppressWarnings("serial")
    static class Fib extends RecursiveTask<Integer> {
        final int n;
        Fib(int n) { this.n = n; }
        @Override protected Integer compute() { if (n < 2) return n; var left = new Fib(n - 1).fork(); return new Fib(n - 2).compute() + left.join(); }
    }
    interface Worker { void run(int id) throws Exception; }
    static void together(int threads, Worker w) throws Exception {
        try (ExecutorService pool = Executors.newFixedThreadPool(threads)) {
            for (Future<Object> f : pool.invokeAll(IntStream.range(0, threads).<Callable<Object>>mapToObj(id -> () -> { w.run(id); return null; }).toList())) f.get();
        }
    }

    public static void main(String[] args) throws Exception {
        for (Lock lock : List.of(new ReentrantLock(), new ReentrantLock(true), new ReentrantReadWriteLock().writeLock(), new StampedLock().asWriteLock())) {
            together(4, id -> { for (int i = 0; i < 1500; i++) { lock.lock(); try { guarded++; } finally { lock.unlock(); } } });
            p(lock.getClass().getSimpleName(), guarded);
        }
        var map = new ConcurrentHashMap<Integer, Long>();
        var sorted = new ConcurrentSkipListSet<Integer>();
        var adder = new LongAdder();
        var array = new AtomicLongArray(3);
        together(4, id -> { for (int i = 0; i < 8000; i++) { map.merge(i, 1L, Long::sum); sorted.add(i * id); adder.add(i); array.addAndGet(i % 3, id); } });
        p("collections and atomics", map.size(), Set.copyOf(map.values()), sorted.size(), adder, array);
        for (BlockingQueue<Integer> queue : List.<BlockingQueue<Integer>>of(new ArrayBlockingQueue<>(2), new LinkedBlockingDeque<>(5), new SynchronousQueue<>(), new LinkedTransferQueue<>())) {
            adder.reset();
            together(4, id -> { for (int i = 0; i < 300; i++) if (id < 2) queue.put(i); else adder.add(queue.take()); });
            p(queue.getClass().getSimpleName(), adder, queue.size());
        }
        int[] cells = new int[3];
        List<Integer> rounds = new ArrayList<>();
        CyclicBarrier barrier = new CyclicBarrier(3, () -> rounds.add(cells[0] + cells[1] + cells[2]));
        together(3, id -> { for (int i = 0; i < 5; i++) { cells[id] += id + i; barrier.await(); } });
        p("barrier", rounds);
        int n = 100_000;  // Store buffering: if both threads miss the other's write, a volatile store lacked its fence.
        int[] sawY = new int[n + 1], sawX = new int[n + 1];
        Phaser go = new Phaser(2);
        together(2, id -> { go.arriveAndAwaitAdvance(); for (int i = 1; i <= n; i++) if (id == 0) { x = i; sawY[i] = y; } else { y = i; sawX[i] = x; } });
        p("reorderings", IntStream.rangeClosed(1, n).filter(i -> sawY[i] < n && sawX[sawY[i] + 1] < i).count());
        adder.reset();
        together(2, id -> { for (int i = 0; i < n; i++) { wide = -id; long seen = wide; if (seen != 0 && seen != -1) adder.increment(); } });
        p("torn longs", adder);
        p("fork/join", ForkJoinPool.commonPool().invoke(new Fib(20)), LongStream.range(0, 50_000).parallel().map(i -> i * i).sum(), IntStream.range(0, 12).parallel().boxed().toList());
        t("futures", () -> CompletableFuture.supplyAsync(() -> 6).thenCombineAsync(CompletableFuture.supplyAsync(() -> 0), (a, b) -> a / b).exceptionally(e -> e.getCause().getMessage().length()).get());
        t("timeout", () -> new CompletableFuture<>().get(10, TimeUnit.MILLISECONDS));
        try (ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor()) {
            CountDownLatch started = new CountDownLatch(1);
            Future<?> stuck = timer.submit(() -> { started.countDown(); new Semaphore(0).acquire(); return 0; });
            started.await();
            p("cancel", stuck.cancel(true), stuck.state(), timer.schedule(() -> "still working", 10, TimeUnit.MILLISECONDS).get());
        }
    }
}
