// Fakemcp is the program that the packages of the benchmarks' registry start.
package main

import "github.com/mcpgate/mcpgate/internal/testkit/fakemcp"

func main() { fakemcp.Main() }
