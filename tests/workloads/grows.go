// Four goroutines recurse until their stacks have moved several times, and yield on the way.
package main

import (
	"fmt"
	"runtime"
)

//go:noinline
func descend(depth int, label string) int {
	var pad [128]int
	pad[depth%128] = len(label)
	if depth%50 == 0 {
		runtime.Gosched()
	}
	if depth == 0 {
		return 0
	}
	return descend(depth-1, label) + pad[depth%128]
}

func main() {
	sums := make(chan int)
	for i := 0; i < 4; i++ {
		go func() { sums <- descend(299, "deep") }()
	}
	fmt.Println(<-sums + <-sums + <-sums + <-sums)
}
