package shots

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
)

// A dialect is what the program that wrote a TIFF says of all its pages, in the description of the first.
type dialect struct {
	images int  // ImageJ's count. A stack over 4 GB has one directory, and then all the frames.
	signed bool // ImageJ has added 32768 to signed 16-bit values
	array  bool // tifffile wrote it, and calls any three or four frames the planes of one colour picture
}

var (
	imageJCount  = regexp.MustCompile(`(?s)^ImageJ=.*\nimages=(\d+)`)
	imageJSigned = regexp.MustCompile(`(?s)^ImageJ=.*\ncf=0\nc0=-32768\.0\nc1=1\.0\n`)
	arrayShape   = regexp.MustCompile(`^\{.*"shape": \[[\d, ]+\].*\}`)
)

func dialectOf(first *tiffDirectory) dialect {
	description, _ := first.value(tagDescription)
	d := dialect{signed: imageJSigned.Match(description), array: arrayShape.Match(description)}
	if claim := imageJCount.FindSubmatch(description); claim != nil {
		d.images, _ = strconv.Atoi(string(claim[1])) // too many digits give the largest int, which is refused
	}
	return d
}

// run counts the frames behind a directory: MetaMorph writes one for a whole stack, and tifffile may.
func (d *tiffDirectory) run() int {
	var array struct {
		Shape     []float64
		Truncated bool
	}
	description, _ := d.value(tagDescription)
	if json.Unmarshal(arrayShape.Find(description), &array) != nil || !array.Truncated {
		return max(len(d.numbers(tagStackPlanes)), 1)
	}
	values := 1.0
	for _, length := range array.Shape {
		values = min(values*length, 1e15)
	}
	return max(int(values)/max(d.first(tagWidth, 0)*d.first(tagHeight, 0)*d.first(tagChannels, 1), 1), 1)
}

// separate reports whether each channel is stored as a plane of its own.
func (d *tiffDirectory) separate() bool { return d.first(tagPlanar, 1) == 2 }

// colours counts the channels, apart from alpha.
func (d *tiffDirectory) colours() int {
	channels := d.first(tagChannels, 1)
	if d.photometric() == photoRGB {
		return min(channels, 3)
	}
	alphas := slices.DeleteFunc(d.numbers(tagExtraChannels), func(meaning int) bool { return meaning == 0 })
	return max(channels-len(alphas), 1)
}

// planes counts the channels that are frames.
func (d *tiffDirectory) planes(dialect dialect) int {
	switch {
	case d.separate() && dialect.array:
		return min(max(d.first(tagChannels, 1), 1), maxFrames+1)
	case d.separate() && d.photometric() < photoRGB:
		return min(d.colours(), maxFrames+1)
	}
	return 1
}
