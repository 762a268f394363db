// What Lucene asks before it turns its vector code on: a HotSpot with C2, no Graal, and flags that describe the processor.
// java: --add-modules=jdk.incubator.vector
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import jdk.incubator.vector.IntVector;

public class WhatLibrariesAsk {
    static String option(String name) {
        try {
            return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).getVMOption(name).getValue();
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    public static void main(String[] args) {
        System.out.println("client: " + System.getProperty("java.vm.info").contains("emulated-client"));
        System.out.println("Graal: " + Boolean.parseBoolean(option("UseJVMCICompiler")));
        System.out.println("C2: " + option("TieredCompilation") + " " + option("TieredStopAtLevel"));
        System.out.println("FMA: " + option("UseFMA"));
        boolean isX86 = System.getProperty("os.arch").equals("amd64");
        System.out.println("AVX2: " + (!isX86 || Integer.parseInt(option("UseAVX")) >= 2));
        System.out.println("widest: " + (8 * Integer.parseInt(option("MaxVectorSize")) == IntVector.SPECIES_PREFERRED.vectorBitSize()));
    }
}
