// Command kubectl-rg is the kubectl plugin for ResourceGroups.
package main

import (
	"os"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/plugin"
)

func main() {
	os.Exit(plugin.Main(os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
