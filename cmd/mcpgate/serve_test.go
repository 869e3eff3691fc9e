package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func init() { programs["agent"] = agent }

// agent [TOOL JSON [FLAG…]] calls a tool of 'mcpgate serve FLAG…' and prints its text, or else lists
// the tools. It exits 1 for a tool's error. With $PIN, it goes through the relay to the server "mcpm".
func agent() {
	ctx, args := context.Background(), os.Args[1:]
	serve := exec.Command("mcpgate", append([]string{"serve"}, args[min(2, len(args)):]...)...)
	if pin := os.Getenv("PIN"); pin != "" {
		serve = exec.Command("mcpgate", "run", "mcpm", "--pin", pin)
	}
	serve.Stderr = os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(ctx, &mcp.CommandTransport{Command: serve}, nil)
	must := func(err error) {
		if err != nil {
			log.Print(err)
			os.Exit(9)
		}
	}
	must(err)
	failed := false
	if len(args) == 0 {
		for tool, err := range session.Tools(ctx, nil) {
			must(err)
			fmt.Println(tool.Name, "readOnly:", tool.Annotations.ReadOnlyHint, "destructive:", *tool.Annotations.DestructiveHint)
		}
	} else {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: args[0], Arguments: jsontext.Value(args[1])})
		must(err)
		if failed = result.IsError; len(result.Content) != 1 || failed != (result.StructuredContent == nil) {
			must(fmt.Errorf("a result must have one text and, unless it is an error, structured content: %+v", result))
		}
		fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	}
	if must(session.Close()); failed {
		os.Exit(1)
	}
}
