/** Splits its work 3:1, for so many milliseconds of its own CPU time. */
import java.lang.management.ManagementFactory;

public class Split {
    static long heavy(int n) {
        long x = 1;
        for (int i = 0; i < 3 * n; i++) x = (x * 31 + i) % 1000003;
        return x;
    }

    static long light(int n) {
        long x = 1;
        for (int i = 0; i < n; i++) x = (x * 31 + i) % 1000003;
        return x;
    }

    static long both(int n) {
        return heavy(n) + light(n);
    }

    public static void main(String[] words) {
        long end = Long.parseLong(words[0]) * 1000000, sum = 0;
        for (int i = 0; i < 2000; i++) sum += both(10);
        System.out.println(ProcessHandle.current().pid() + " " + System.getProperty("own"));
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end)
            sum += both(20000);
        System.exit(sum > 0 ? 0 : 1);
    }
}
