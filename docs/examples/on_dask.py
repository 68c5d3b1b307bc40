"""Resolve texts on the workers of a Dask cluster. Ray and Spark take a resolver in the same way."""

import dask.bag

from corefnet import Resolver


def resolve_part(texts: list[str], resolver: Resolver) -> list[str]:
    return [document.resolved_text for document in resolver.resolve(texts)]


if __name__ == "__main__":
    texts = dask.bag.from_sequence(["Peter parked outside. He left.", "Alice waved. She smiled."], npartitions=2)
    print(*texts.map_partitions(resolve_part, Resolver.load("en-fast")).compute(num_workers=1), sep="\n")
