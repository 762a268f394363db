// The limit for Particles: every component is a primitive field of the particle.
public class ParticlesFlat {
    @SuppressWarnings("lossy-conversions")
    static final class Particle {
        short x, y, z, vx, vy, vz, left;
        byte generation;

        void step(short ax, short ay, short az) {
            if (left > 0) {
                left--;
            } else {
                left = 40;
                generation++;
            }
            vx += ((short) (ax - x) >> 7) - (vx >> 5);
            vy += ((short) (ay - y) >> 7) - (vy >> 5);
            vz += ((short) (az - z) >> 7) - (vz >> 5);
            if (left == 0) {
                x = ax;
                y = ay;
                z = az;
            } else {
                x += vx;
                y += vy;
                z += vz;
            }
        }
    }

    static long simulate(int count, int steps) {
        Bench.Rng rng = new Bench.Rng(1);
        Particle[] cloud = new Particle[count];
        for (int i = 0; i < count; i++) {
            Particle p = cloud[i] = new Particle();
            p.x = (short) rng.nextInt(9000);
            p.y = (short) rng.nextInt(9000);
            p.z = (short) rng.nextInt(9000);
            p.vx = (short) rng.nextInt(99);
            p.vz = -50;
            p.left = (short) rng.nextInt(40);
        }
        for (int t = 0; t < steps; t++) {
            for (Particle p : cloud) p.step((short) (90 * t), (short) 4000, (short) (8000 - 70 * t));
        }
        long sum = 0;
        for (Particle p : cloud) sum = Bench.mix(sum, p.x + p.y * p.z + p.generation);
        return sum;
    }

    public static void main(String[] args) {
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(simulate(Bench.opaque(5000), 60));
    }
}
