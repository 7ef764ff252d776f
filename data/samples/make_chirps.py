#!/usr/bin/env python3
"""Print chirps.csv: four chirplets in a little white noise, 8 seconds at 256 Hz."""

import math
import random

RATE = 256
SECONDS = 8
NOISE = 0.05
# time (s), frequency (Hz), width (s), chirp (Hz/s), amplitude, phase (rad)
CHIRPLETS = (
    (1.2, 30.0, 0.25, 25.0, 1.0, 0.0),
    (3.1, 12.0, 0.30, 0.0, 1.5, 1.0),
    (5.0, 70.0, 0.20, -60.0, 0.8, -2.0),
    (6.8, 45.0, 0.04, 0.0, 2.0, 0.5),
)


def clean_sample(t: float) -> float:
    total = 0.0
    for time, frequency, width, chirp, amplitude, phase in CHIRPLETS:
        u = t - time
        turns = frequency * u + 0.5 * chirp * u * u
        total += amplitude * math.exp(-0.5 * (u / width) ** 2) * math.cos(2 * math.pi * turns + phase)
    return total


def main() -> None:
    noise = random.Random(1)
    print("time_s,signal")
    for n in range(RATE * SECONDS):
        print(f"{n / RATE},{clean_sample(n / RATE) + noise.gauss(0, NOISE):.3f}")


if __name__ == "__main__":
    main()
