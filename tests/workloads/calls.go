// A function with two levels of inlined calls, for generated recordings to point at.
package main

var sink uint64

func inner(n uint64) {
	sink += n * n // in inner
}

func outer(n uint64) {
	inner(n + 1) // in outer
}

//go:noinline
func leaf(n uint64) {
	outer(n) // in leaf
}

func main() {
	leaf(sink)
}
