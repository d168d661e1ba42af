// The ECP5's DP16KD, of which Yosys has no model: only what a core's netlist uses of it.
// At 36 bits port A writes and port B reads, and each borrows the other's data pins.
module ecp5_block_ram #(
    parameter WIDTH_A = 18, WIDTH_B = 18, REGISTERED_A = 0, REGISTERED_B = 0,
    parameter [64 * 320 - 1:0] CONTENTS = 0
) (
    input clock,
    input [1:0] enable, write, output_enable,
    input [27:0] addresses,
    input [35:0] written,
    output [35:0] read
);
  reg [2048 * 9 - 1:0] bits;
  reg [35:0] latched, registered;
  wire wide = WIDTH_B == 36;
  assign read[17:0] = REGISTERED_A ? registered[17:0] : latched[17:0];
  assign read[35:18] = REGISTERED_B ? registered[35:18] : latched[35:18];

  // Below 9 bits, a port skips every ninth bit.
  function integer place(input integer width, input integer address, input integer index);
    if (width >= 9) place = address / (width / 9 * 8) * width + index;
    else place = address / 8 * 9 + address % 8 / width * width + index;
  endfunction

  integer port, index, width, at;
  reg [13:0] address;
  initial for (at = 0; at < 1024; at = at + 1) bits[18 * at+:18] = CONTENTS[20 * at+:18];
  always @(posedge clock) begin
    if (output_enable[wide]) registered[17:0] <= latched[17:0];
    if (output_enable[1]) registered[35:18] <= latched[35:18];
    for (port = 0; port < 2; port = port + 1) begin
      width = port ? WIDTH_B : WIDTH_A;
      address = addresses[14 * port+:14];
      if (enable[port])
        for (index = 0; index < width; index = index + 1) begin
          at = index + (width == 36 ? 0 : 18 * port);
          // From 18 bits on, the lowest address pins enable the bytes.
          if (!write[port]) latched[at] <= bits[place(width, address, index)];
          else if (width < 18 || address[index/9]) bits[place(width, address, index)] <= written[at];
        end
    end
  end
endmodule
