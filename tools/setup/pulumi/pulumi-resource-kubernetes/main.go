// The Kubernetes provider's own main package embeds files that its Go module does not ship.
package main

import (
	_ "embed"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

//go:embed schema.json
var schema []byte

func main() {
	provider.Serve("kubernetes", "v4.25.0", schema, nil)
}
