// Command drlatch guards and drives RamenDR disaster recovery, and keeps vSphere's snapshot quota true.
package main

import (
	"os"

	"github.com/drlatch/drlatch/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
