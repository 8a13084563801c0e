// SPDX-License-Identifier: GPL-2.0
import java.io.IOException;

/** After a line of input, has ROUNDS collections, contended monitors and calls of nap(). */
public class Monitors {
    static final int ROUNDS = 5;
    static final int NAP_MS = 20;
    static final Monitors LOCK = new Monitors();

    static void rest() throws InterruptedException {
        Thread.sleep(NAP_MS);
    }

    static void nap() throws InterruptedException {
        rest();
    }

    static void contend() throws InterruptedException {
        Thread waiter = new Thread(() -> {
            synchronized (LOCK) {
                LOCK.notify();
            }
        });
        synchronized (LOCK) {
            waiter.start();
            while (waiter.getState() != Thread.State.BLOCKED) {
                Thread.sleep(1);
            }
            nap();
        }
        waiter.join();
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        contend();
        System.out.println("ready");
        System.in.read();
        for (int i = 0; i < ROUNDS; i++) {
            contend();
            System.gc();
        }
        System.out.println("done " + ROUNDS);
    }
}
