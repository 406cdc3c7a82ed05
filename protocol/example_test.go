package protocol_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gyrogym/gyrogym/protocol"
	_ "github.com/gyrogym/gyrogym/task/transfer"
)

func Example() {
	const text = `# task = splitter
# depth = 12
# atom = Rb87
# wavelength = 1064nm
time,phase
0,0
1,8
2,0`
	file, err := protocol.Read(strings.NewReader(text), "splitter.csv")
	if err != nil {
		log.Fatal(err)
	}
	waveform, err := file.Sample(context.Background(), 1e6, 14)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("a %s at depth %g, in %d samples\n", file.Problem.Name, file.Problem.Depth, len(waveform.Seconds))
	// Output: a splitter at depth 12, in 158 samples
}
