"""The most memory that the default `evidence` allocates on each problem, above what the imports take."""

import resource
import sys
import tracemalloc

import modsel as ms


def main() -> None:
    print(f"imports: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
    from problems import load  # only now, since working out the true answers takes more memory than the runs

    for problem in load(None, tuple(sys.argv[1:])):
        tracemalloc.start()
        ms.evidence(ms.Model(problem.loglik, problem.priors, vectorized=True), seed=0)
        print(f"{problem.name}: {tracemalloc.get_traced_memory()[1] // 2**20} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    main()
