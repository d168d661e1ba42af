// `differ` rises if a lawful host can tell the core `faulty` from the core `sound` in any cycle.
// The host holds each request until it is taken, and makes none in reset. All else is free.
// Its offers suit any core, and are cut to ADDRESS_BITS and to a stream of WIDTH bits.
module miter (
  input aclk, host_resetn,
  input brief,
  input [15:0] fault,
  input [8:0] aw_offer, ar_offer,
  input [36:0] w_offer,
  input [17:0] marks_offer,  // TVALID, TLAST, TKEEP
  input [127:0] data_offer,
  input bready, rready, tready,
  output differ
);
  localparam A = `ADDRESS_BITS, W = `WIDTH;
  // Yosys joins these to the sound core's registers, where it has them.
  (* keep *) wire [31:0] cycles, recalls, unconverged, bad_frames;
  // No recall lasts 2^CYCLE_BITS - 1 cycles. Saying so lets induction see that the bits above stay
  // zero. If `brief`, the host also resets the cores before a count passes BRIEF_BITS.
  wire full = &recalls[`BRIEF_BITS-1:0] || &unconverged[`BRIEF_BITS-1:0]
      || &bad_frames[`BRIEF_BITS-1:0] || &cycles[`BRIEF_CYCLE_BITS-1:0];
  // A run begins with a reset, since a fault on a register's output costs it its initial value.
  reg [1:0] begun = 0;
  always @(posedge aclk) begun <= {begun[0], 1'b1};
  wire aresetn = begun[1] && host_resetn && !(&cycles[`CYCLE_BITS-1:0]) && !(brief && full);

  reg [8:0] aw_held = 0, ar_held = 0;
  reg [36:0] w_held = 0;
  reg [W+17:0] probe_held = 0;
  // The top bit of each is VALID.
  wire [8:0] aw = !aresetn ? 0 : aw_held[8] ? aw_held : aw_offer;
  wire [8:0] ar = !aresetn ? 0 : ar_held[8] ? ar_held : ar_offer;
  wire [36:0] w = !aresetn ? 0 : w_held[36] ? w_held : w_offer;
  wire [W+17:0] probe = !aresetn ? 0 : probe_held[W+17] ? probe_held : {marks_offer, data_offer[W-1:0]};

  function [W-1:0] kept_bytes(input [W/8-1:0] keep, input [W-1:0] data);
    for (integer at = 0; at < W; at++) kept_bytes[at] = data[at] && keep[at/8];
  endfunction

`ifdef TKEEP
`define KEEP(port) .s_axis_tkeep(probe[W+:W/8]), .m_axis_tkeep(port),
`define NO_KEEP(port)
`else
`define KEEP(port)
`define NO_KEEP(port) assign port = ~0;
`endif
`ifdef MAILBOX
`define IRQ(port) .irq(port),
`define NO_IRQ(port)
`else
`define IRQ(port)
`define NO_IRQ(port) assign port = 0;
`endif

`define CORE(name, choice) \
  wire [3:0] name``_ready; \
  wire [2:0] name``_b; \
  wire [34:0] name``_r; \
  wire [W+1:0] name``_result; \
  wire [W/8-1:0] name``_keep; \
  wire name``_irq; \
  `NO_KEEP(name``_keep) `NO_IRQ(name``_irq) \
  name name``_core ( \
    choice `KEEP(name``_keep) `IRQ(name``_irq) .aclk(aclk), .aresetn(aresetn), \
    .s_axi_awvalid(aw[8]), .s_axi_awaddr(aw[A-1:0]), .s_axi_awready(name``_ready[0]), \
    .s_axi_wvalid(w[36]), .s_axi_wstrb(w[35:32]), .s_axi_wdata(w[31:0]), \
    .s_axi_wready(name``_ready[1]), \
    .s_axi_bvalid(name``_b[2]), .s_axi_bresp(name``_b[1:0]), .s_axi_bready(bready), \
    .s_axi_arvalid(ar[8]), .s_axi_araddr(ar[A-1:0]), .s_axi_arready(name``_ready[2]), \
    .s_axi_rvalid(name``_r[34]), .s_axi_rresp(name``_r[33:32]), .s_axi_rdata(name``_r[31:0]), \
    .s_axi_rready(rready), \
    .s_axis_tvalid(probe[W+17]), .s_axis_tlast(probe[W+16]), .s_axis_tdata(probe[W-1:0]), \
    .s_axis_tready(name``_ready[3]), \
    .m_axis_tvalid(name``_result[W+1]), .m_axis_tlast(name``_result[W]), \
    .m_axis_tdata(name``_result[W-1:0]), .m_axis_tready(tready) \
  ); \
  wire [W+W/8+44:0] name``_shown = { \
    name``_irq, name``_ready & {probe[W+17], ar[8], w[36], aw[8]}, \
    name``_b[2] ? name``_b : 3'd0, \
    !name``_r[34] ? 35'd0 : name``_r[33] ? {name``_r[34:32], 32'd0} : name``_r, \
    {(W+W/8+2){name``_result[W+1]}} \
        & {name``_result[W+:2], name``_keep, kept_bytes(name``_keep, name``_result[W-1:0])} \
  };

`define CHOICE .fault(fault),
  `CORE(sound, )
  `CORE(faulty, `CHOICE)

  always @(posedge aclk) begin
    aw_held <= sound_ready[0] ? 0 : aw;
    w_held <= sound_ready[1] ? 0 : w;
    ar_held <= sound_ready[2] ? 0 : ar;
    probe_held <= sound_ready[3] ? 0 : probe;
  end
  assign differ = begun[1] && sound_shown != faulty_shown;
endmodule
