// Command kubectl-rg is the kubectl plugin for ResourceGroups.
package main

import (
	"os"
	"runtime/debug"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/plugin"
)

func main() {
	// CI runners are often small. This collects garbage a little more often, and so holds less of it.
	debug.SetGCPercent(50)
	os.Exit(plugin.Main(os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
