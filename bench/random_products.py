"""Prints rows of random matrix products for `peers.py --file`: random_products.py SEED."""

import random
import sys

ROWS, LONGEST_SIDE = 20, 4000


def main() -> None:
    generator = random.Random(int(sys.argv[1]))
    for row in range(ROWS):
        # Every other row is uniform in the logarithm, which gives thin and small shapes.
        m, k, n = (
            round(LONGEST_SIDE ** generator.random())
            if row % 2
            else generator.randint(1, LONGEST_SIDE)
            for _ in range(3)
        )
        print(f"{m}x{k}x{n}: a @ b\ncpu a=f32:{m}x{k} b=f32:{k}x{n}\n")


if __name__ == "__main__":
    main()
