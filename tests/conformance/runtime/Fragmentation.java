// java: -Xmx96m
// Leaves holes in the old space, refills them, and checks every survivor after each kind of collection.
import module java.base;

public class Fragmentation {
    static final int CELLS = 40_000, STRETCH = 20, ROUNDS = 12, THREADS = 4;

    static final class Cell {
        final int id;
        final int[] body;
        Cell friend;
        int friendId;

        /** Most bodies share a line with other objects, some span lines, and a few are large objects. */
        Cell(int id) {
            this.id = id;
            body = new int[id % 1009 == 0 ? 3000 : id % 13 == 0 ? 200 : id % 11];
            Arrays.fill(body, id);
        }

        void check(int expected) {
            if (id != expected) throw new AssertionError("cell " + expected + " has become " + id);
            for (int word : body) {
                if (word != id) throw new AssertionError("the body of cell " + id + " holds " + word);
            }
        }
    }

    static final Cell[] cells = new Cell[CELLS];
    static final int[] ids = new int[CELLS], hashes = new int[CELLS];
    static volatile Object sink;

    static void replace(int index, int id) {
        cells[index] = new Cell(ids[index] = id);
        hashes[index] = System.identityHashCode(cells[index]);
    }

    /** The threads end before the next collection, with stores that only they know of. */
    static void befriend(int round) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < THREADS; t++) {
            int first = t;
            threads.add(Thread.ofPlatform().start(() -> {
                for (int i = first + round; i < CELLS; i += 37 * THREADS) {
                    cells[i].friend = new Cell(cells[i].friendId = round * CELLS + i);
                }
            }));
        }
        for (Thread thread : threads) thread.join();
    }

    static long checkAll() {
        long sum = 0;
        for (int i = 0; i < CELLS; i++) {
            Cell cell = cells[i];
            cell.check(ids[i]);
            if (System.identityHashCode(cell) != hashes[i]) throw new AssertionError("cell " + cell.id + " has a new hash");
            if (cell.friend != null) cell.friend.check(cell.friendId);
            sum += cell.id + cell.friendId;
        }
        return sum;
    }

    public static void main(String[] args) throws InterruptedException {
        Random random = new Random(6);
        for (int i = 0; i < CELLS; i++) replace(i, i);
        for (int round = 1; round <= ROUNDS; round++) {
            Cell[] watched = Arrays.copyOf(cells, 500);
            List<WeakReference<Cell>> watchers = Arrays.stream(watched).map(WeakReference::new).toList();
            int[] watchedIds = Arrays.copyOf(ids, watched.length);
            watched = null;

            // Neighbours die together, so that whole lines come free.
            int odds = round % 3 == 0 ? 10 : round % 3 == 1 ? 90 : 50;
            for (int start = 0; start < CELLS; start += STRETCH) {
                if (random.nextInt(100) >= odds) continue;
                for (int i = start; i < start + STRETCH; i++) replace(i, round * CELLS + i);
            }
            befriend(round);
            for (int i = 0; i < 8000; i++) sink = new byte[4096];
            checkAll();
            System.gc();
            // A collection that finds the last one's holes unused defragments.
            if (round % 2 == 0) System.gc();

            int cleared = 0;
            for (int i = 0; i < watchedIds.length; i++) {
                Cell expected = ids[i] == watchedIds[i] ? cells[i] : null;
                if (watchers.get(i).get() != expected) throw new AssertionError("the weak reference to cell " + watchedIds[i]);
                if (expected == null) cleared++;
            }
            System.out.println("round " + round + ": sum " + checkAll() + ", cleared " + cleared);
        }
    }
}
