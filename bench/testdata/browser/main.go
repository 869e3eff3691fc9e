// Browser follows the redirects of a sign-in.
package main

import (
	"net/http"
	"os"
)

func main() {
	if reply, err := http.Get(os.Args[1]); err == nil {
		_ = reply.Body.Close()
	}
}
