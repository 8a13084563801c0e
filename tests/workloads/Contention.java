// SPDX-License-Identifier: GPL-2.0

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** One thread hogs a lock, two others wait for it, and a fourth writes a line now and then. */
public class Contention {
    static final Object LEDGER = new Object();
    static final int HOLD_MS = 200;
    static volatile long entries;

    static void audit() {
        synchronized (LEDGER) {
            long end = System.nanoTime() + HOLD_MS * 1_000_000L;
            while (System.nanoTime() < end) {
                entries++;
            }
        }
    }

    static void post() {
        synchronized (LEDGER) {
            entries++;
        }
    }

    static void complain() {
        try {
            new FileOutputStream(FileDescriptor.err).write("overdue\n".getBytes());
            Thread.sleep(500);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } catch (InterruptedException stop) {
            Thread.currentThread().interrupt();
        }
    }

    static void repeat(Runnable work) {
        try {
            for (;;) {
                work.run();
                Thread.sleep(1);
            }
        } catch (InterruptedException stop) {
            Thread.currentThread().interrupt();
        }
    }

    public static void main(String[] arguments) {
        audit();
        post();
        new Thread(() -> repeat(Contention::audit), "auditor").start();
        new Thread(() -> repeat(Contention::post), "clerk").start();
        new Thread(() -> repeat(Contention::post), "clerk").start();
        complain();
        new Thread(() -> repeat(Contention::complain), "customer").start();
        System.out.println("ready");
    }
}
