// SPDX-License-Identifier: GPL-2.0

/** Prints a line once its methods are compiled, and then stays in them for a minute. */
public class Spinner {
    static volatile long sink;

    static void inner(int rounds) {
        for (int i = 0; i < rounds; i++) {
            sink += i;
        }
    }

    static void outer(int rounds) {
        inner(rounds);
        sink++;
    }

    public static void main(String[] arguments) {
        long end = System.currentTimeMillis() + 60_000;
        for (int i = 0; i < 50_000; i++) {
            outer(1);
        }
        System.out.println("ready");
        while (System.currentTimeMillis() < end) {
            outer(10_000_000);
        }
    }
}
