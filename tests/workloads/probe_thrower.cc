// SPDX-License-Identifier: GPL-2.0
// Throws an exception through thrower() for each argument, and so would not survive a return probe.

extern "C" __attribute__((noipa)) int thrower(int number)
{
	if (number)
		throw number;
	return 0;
}

int main(int argc, char **)
{
	for (int i = 0; i < argc; i++) {
		try {
			thrower(i);
		} catch (int) {
			continue;
		}
	}
}
