// Empty is the baseline: the least that starting a Go program costs.
package main

func main() {}
