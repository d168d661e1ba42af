// A wrapper around the core `mem`, for docs/check-in-ci.md. Your own logic would go in here.
// With FORGET_RESET defined it has a bug that no comparison of recalls would find.
module my_core (
    input  wire        aclk, aresetn,
    input  wire [6:0]  s_axi_awaddr, s_axi_araddr,
    input  wire [31:0] s_axi_wdata, s_axis_tdata,
    input  wire [3:0]  s_axi_wstrb,
    input  wire        s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
    input  wire        s_axis_tlast, s_axis_tvalid, m_axis_tready,
    output wire [31:0] s_axi_rdata, m_axis_tdata,
    output wire [1:0]  s_axi_bresp, s_axi_rresp,
    output wire        s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid,
    output wire        s_axis_tready, m_axis_tlast, m_axis_tvalid
);
`ifdef FORGET_RESET
    mem core (.aresetn(1'b1), .*);
`else
    mem core (.*);
`endif
endmodule
