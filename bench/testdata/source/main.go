// Source is an MCP server whose one tool returns the next so many bytes of the Go files in a folder:
//
//	source FOLDER BYTES
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/frame"
)

func main() {
	size, _ := strconv.Atoi(os.Args[2])
	files, _ := filepath.Glob(filepath.Join(os.Args[1], "*.go"))
	var text []byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			log.Fatal(err)
		}
		quoted, _ := jsontext.AppendQuote(nil, data)
		text = append(text, quoted[1:len(quoted)-1]...)
	}
	lap := len(text)
	text = bytes.Repeat(text, size/lap+3)

	var reply []byte
	from := 0
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		reply = fmt.Appendf(reply[:0], `{"jsonrpc":"2.0","id":%s,"result":`, frame.Get(in.Bytes(), "id"))
		if frame.Text(frame.Get(in.Bytes(), "method")) == "tools/list" {
			reply = append(reply, `{"tools":[{"name":"read","description":"Returns some text.","inputSchema":{"type":"object"}}]}`...)
		} else {
			// A cut at a space splits no escape and no character.
			to := from + size + bytes.IndexByte(text[from+size:], ' ')
			reply = append(append(append(reply, `{"content":[{"type":"text","text":"`...), text[from:to]...), `"}]}`...)
			from = to % lap
		}
		reply = append(reply, "}\n"...)
		if _, err := os.Stdout.Write(reply); err != nil {
			return
		}
	}
}
