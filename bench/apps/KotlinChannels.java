// Leans on: state machines that are resumed inside their loops, as Kotlin's coroutines pass readings through channels.
// jars: kotlinx-coroutines-core.jar kotlinx-coroutines-core-common.jar atomicfu.jar kotlin-stdlib.jar
// apt: libkotlinx-coroutines-java libkotlinx-atomicfu-java kotlin
import java.util.List;
import java.util.stream.Stream;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.Dispatchers;
import kotlinx.coroutines.channels.Channel;
import kotlinx.coroutines.channels.ChannelKt;
import kotlinx.coroutines.channels.ChannelsKt;
import kotlinx.coroutines.channels.ReceiveChannel;

// The operators on channels are coroutines of the library, which Java could not write.
public class KotlinChannels {
    record Reading(int sensor, int value) {}

    static Object total(List<Reading> readings, Continuation<? super Integer> caller) {
        CoroutineContext context = Dispatchers.getUnconfined();
        Channel<Reading> all = ChannelKt.Channel(Channel.UNLIMITED);
        readings.forEach(all::offer);
        all.close(null);
        ReceiveChannel<Reading> valid = ChannelsKt.filter(all, context, (reading, rest) -> reading.value() % 7 != 0);
        ReceiveChannel<Reading> fresh = ChannelsKt.distinctBy(valid, context, (reading, rest) -> reading);
        ReceiveChannel<Integer> scaled = ChannelsKt.map(fresh, context, (it, rest) -> it.sensor() * it.value());
        return ChannelsKt.sumBy(ChannelsKt.drop(scaled, 10, context), value -> value & 0xfff, caller);
    }

    public static void main(String[] args) throws InterruptedException {
        Bench.Rng rng = new Bench.Rng(16);
        List<Reading> readings = Stream.generate(() -> new Reading(rng.nextInt(50), rng.nextInt(400))).limit(6000).toList();
        Bench bench = new Bench(args);
        while (bench.running()) {
            bench.record(BuildersKt.<Integer>runBlocking(EmptyCoroutineContext.INSTANCE, (scope, rest) -> total(readings, rest)));
        }
    }
}
