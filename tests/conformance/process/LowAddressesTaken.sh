# The VM starts although something else in the process lies at the low addresses. Needs gcc.
cat > taker.c <<'E'
#include <stdlib.h>
#include <sys/mman.h>
__attribute__((constructor)) static void take(void) {
    void *start = (void *)0x2000000;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap(start, 0x40000000, PROT_NONE, flags, -1, 0) != start) abort();
}
E
cat > Sum.java <<'E'
import java.util.List;

public class Sum {
    public static void main(String[] args) {
        List<Object> things = List.of(1, "two", 3L, new int[4]);
        long sum = 0;
        for (int i = 0; i < 20_000_000; i++) {
            Object thing = things.get(i & 3);
            sum += thing instanceof Number number ? number.longValue() : thing.getClass().getName().length();
        }
        System.out.println(sum);
    }
}
E
gcc -shared -fPIC taker.c -o taker.so || exit 99
"$JDK/bin/javac" Sum.java || exit 99
LD_PRELOAD=./taker.so "$JAVA" -cp . Sum
